"""The report."""

from whyfit.report import curves, model, path, shifts
from whyfit.report.contents import Contents
from whyfit.report.templating import PLOTLY_FILE, Templates

_TEMPLATES = Templates()


def render(contents: Contents) -> str:
    """Unless it is served, it is one file that needs no other."""
    facts = contents.facts
    own = next((each for each in facts.relatives if each.id == facts.run_id), None)
    return _TEMPLATES.render(
        "report.html",
        is_served=facts.is_served,
        facts=facts,
        diagnosis=facts.diagnosis,
        model=contents.model,
        parent=next((each for each in facts.relatives if own and each.id == own.parent), None),
        scores=curves.scores(facts),
        turns=path.turns(facts),
        galleries={
            "Columns that shifted": [*shifts.charts(facts)],
            "Curves, without the leak" if "leakage" in facts.causes else "Curves": [*curves.charts(facts)],
            "The model, as it was validated" if facts.is_check else "The model": [*model.charts(contents)],
        },
        plotly=None if facts.is_served else PLOTLY_FILE.read_text(encoding="utf-8"),
    )
