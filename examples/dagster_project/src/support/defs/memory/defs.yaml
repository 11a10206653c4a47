type: memory_pipeline.components.MemoryComponent

attributes:
  home: memory
  prefix: memory
  upstream:
    - support_chats
