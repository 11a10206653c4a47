"""The graph. Each stage is declared once, with the tables that it reads and the engine's function that it calls.

`messages` and `memory` hold the stages. They don't import Dagster, because `status`, `forget` and `verify` follow the
same graph without it. `definitions` makes a Dagster asset of each, and adds the assets at the graph's two ends.
"""
