"""How green and efficient cities and regions are, why, and what each should change.

Names are imported on first use, so that `import ecofrontier` loads no heavy library.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.1.0"

if TYPE_CHECKING:
    from ecofrontier.data.errors import DataError as DataError
    from ecofrontier.data.errors import DataWarning as DataWarning
    from ecofrontier.data.panel import Panel as Panel
    from ecofrontier.data.reading import read_table as read_table
    from ecofrontier.dea.efficiency import efficiency as efficiency
    from ecofrontier.dea.productivity import productivity as productivity
    from ecofrontier.dea.screening import screen as screen
    from ecofrontier.ecosystem.landcover import landcover as landcover
    from ecofrontier.forecasting.forecast import forecast as forecast
    from ecofrontier.forecasting.scenario import scenario as scenario
    from ecofrontier.graph.classification import classify_nodes as classify_nodes
    from ecofrontier.graph.classification import classify_regions as classify_regions
    from ecofrontier.indices.composite import composite_index as composite_index
    from ecofrontier.indices.coupling import coordination as coordination
    from ecofrontier.indices.disparity import disparity as disparity
    from ecofrontier.inference.bootstrap import bootstrap as bootstrap
    from ecofrontier.inference.drivers import drivers as drivers
    from ecofrontier.inference.robustness import robustness as robustness
    from ecofrontier.inference.three_stage import three_stage as three_stage
    from ecofrontier.neural.frontier import neural_frontier as neural_frontier
    from ecofrontier.neural.rating import rating as rating
    from ecofrontier.neural.regressor import NetworkRegressor as NetworkRegressor
    from ecofrontier.neural.score_network import score_network as score_network
    from ecofrontier.neural.storage import load as load
    from ecofrontier.planning.closest import closest_targets as closest_targets
    from ecofrontier.planning.needs import improvement_types as improvement_types
    from ecofrontier.planning.payments import incentives as incentives
    from ecofrontier.preparation.capital import capital_stock as capital_stock
    from ecofrontier.preparation.deriving import derive as derive
    from ecofrontier.preparation.dropping import drop_incomplete as drop_incomplete
    from ecofrontier.preparation.dropping import filter_rows as filter_rows
    from ecofrontier.preparation.gaps import fill_gaps as fill_gaps
    from ecofrontier.preparation.joining import join as join
    from ecofrontier.preparation.prices import deflate as deflate
    from ecofrontier.preparation.reshaping import to_long as to_long
    from ecofrontier.report.export import plot as plot
    from ecofrontier.report.export import save as save
    from ecofrontier.spatial.autocorrelation import autocorrelation as autocorrelation
    from ecofrontier.spatial.geodetector import geodetector as geodetector
    from ecofrontier.spatial.spatial_efficiency import spatial_efficiency as spatial_efficiency
    from ecofrontier.stochastic.sfa import sfa as sfa
    from ecofrontier.study.runner import run_study as run_study

_HOMES = {
    "DataError": "data.errors",
    "DataWarning": "data.errors",
    "Panel": "data.panel",
    "read_table": "data.reading",
    "efficiency": "dea.efficiency",
    "productivity": "dea.productivity",
    "to_long": "preparation.reshaping",
    "join": "preparation.joining",
    "derive": "preparation.deriving",
    "filter_rows": "preparation.dropping",
    "drop_incomplete": "preparation.dropping",
    "fill_gaps": "preparation.gaps",
    "deflate": "preparation.prices",
    "capital_stock": "preparation.capital",
    "NetworkRegressor": "neural.regressor",
    "rating": "neural.rating",
    "score_network": "neural.score_network",
    "neural_frontier": "neural.frontier",
    "screen": "dea.screening",
    "load": "neural.storage",
    "sfa": "stochastic.sfa",
    "three_stage": "inference.three_stage",
    "bootstrap": "inference.bootstrap",
    "drivers": "inference.drivers",
    "landcover": "ecosystem.landcover",
    "geodetector": "spatial.geodetector",
    "spatial_efficiency": "spatial.spatial_efficiency",
    "composite_index": "indices.composite",
    "coordination": "indices.coupling",
    "disparity": "indices.disparity",
    "autocorrelation": "spatial.autocorrelation",
    "forecast": "forecasting.forecast",
    "scenario": "forecasting.scenario",
    "classify_nodes": "graph.classification",
    "closest_targets": "planning.closest",
    "incentives": "planning.payments",
    "improvement_types": "planning.needs",
    "classify_regions": "graph.classification",
    "robustness": "inference.robustness",
    "plot": "report.export",
    "save": "report.export",
    "run_study": "study.runner",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'ecofrontier' has no attribute {name!r}")
    globals()[name] = getattr(import_module(f"ecofrontier.{_HOMES[name]}"), name)
    return globals()[name]


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
