"""A team's Dagster project, with a memory of its support chats."""
