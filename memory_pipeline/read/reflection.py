"""Reflection as a read gives it: the functions that the assets call, on what the view knows."""

from memory_pipeline.read.view import View
from memory_pipeline.schema.reflection import Association, Forecast, Loop, Pattern, Reconciliation
from memory_pipeline.stages import reflection
from memory_pipeline.stages.reflection.associations import latest_first
from memory_pipeline.stages.reflection.loops import first_opened_first, later
from memory_pipeline.stages.reflection.patterns import most_telling_first


def patterns(view: View) -> list[Pattern]:
    return sorted(view.reflected("patterns", Pattern, reflection.find_patterns), key=most_telling_first)


def associations(view: View) -> list[Association]:
    return sorted(view.reflected("associations", Association, reflection.find_associations), key=latest_first)


def loops(view: View) -> list[Loop]:
    found = view.reflected("loops", Loop, reflection.find_loops)
    return sorted((later(loop, view.known_at) for loop in found), key=first_opened_first)


def forecasts(view: View) -> list[Forecast]:
    return reflection.make_forecasts(view.known())


def reconcile(view: View) -> list[Reconciliation]:
    return reflection.reconcile(view.known())
