# For a Dagster server that is started in this folder. `memory-pipeline ui` uses the settings in the home's own dagster/ folder.
telemetry:
  enabled: false
nux:
  enabled: false
