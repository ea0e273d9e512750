"""What all pages share: the frame, the style and the charting library."""

import json
import secrets
from functools import partial
from importlib.metadata import distribution, version
from pathlib import Path
from typing import Any

from jinja2 import ChoiceLoader, Environment, FileSystemLoader, StrictUndefined

from whyfit.diagnosis.claim import shown
from whyfit.report.contents import metric_title

PLOTLY_FILE = Path(str(distribution("plotly").locate_file("plotly/package_data/plotly.min.js")))
PLOTLY_PATH = f"/static/plotly-{version('plotly')}.js"
"""Where the service has it."""

VERDICTS = {
    "healthy": "Healthy",
    "underfit": "Underfitting",
    "optimization": "Failed optimisation",
    "overfit": "Overfitting",
    "mismatch": "Train/test mismatch",
    "leakage": "Leakage",
    "no_signal": "No signal",
    "inconclusive": "Inconclusive",
}


class Templates:
    def __init__(self, *folders: Path) -> None:
        loader = ChoiceLoader([FileSystemLoader(each) for each in (*folders, Path(__file__).parent / "templates")])
        self._jinja = Environment(
            loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
        )
        self._jinja.globals |= {"verdicts": VERDICTS, "plotly_path": PLOTLY_PATH}
        self._jinja.filters |= {
            "figure": lambda value: "–" if value is None else shown(value),
            "json": partial(json.dumps, ensure_ascii=False),
            "metric": metric_title,
            "shareable": lambda spec: {name: spec[name] for name in spec if name != "webhook"},  # it may hold a token
        }

    def render(self, template: str, **values: Any) -> str:
        """Only scripts with the page's nonce run, and nothing is fetched from another host."""
        return self._jinja.get_template(template).render(nonce=secrets.token_hex(12), **values)
