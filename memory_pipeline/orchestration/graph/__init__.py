"""What `assets/` and `checks/` need to make Dagster's assets and checks of the stages."""
