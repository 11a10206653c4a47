# Dagster's servers load this. It serves the home that MEMORY_PIPELINE_HOME names, by default ~/.memory-pipeline.
load_from:
  - python_module:
      module_name: memory_pipeline.orchestration.definitions
      location_name: memory_pipeline
