"""The rate limits, and the taps that tell of them."""

from collections.abc import Iterator

from sayso.agents import title
from sayso.agents.kit import status_lines
from sayso.ui.render.gauge import quota_lines
from sayso.ui.render.lines import BLANK, Line, paragraph
from sayso.ui.settings.addons import AddonScreen
from sayso.usage import quota_sources

_UNTAPPED = ", ".join(map(title, quota_sources.IN_TRANSCRIPTS))
_ABOUT = (
    f"A switch taps that agent's status line, which shows as before. {_UNTAPPED} needs no tap. "
    "Sayso reads no credentials and calls no vendor."
)


class QuotaScreen(AddonScreen):
    heading = "Quota"
    known = status_lines.TAPS

    def about(self, width: int) -> Iterator[Line]:
        model = self.model
        if model.snapshot.quota:
            yield from quota_lines(model.snapshot.quota, model.age(0), width, model.palette)
        else:
            yield from paragraph("No agent has reported a rate limit yet.")
        yield BLANK
        yield from paragraph(_ABOUT, model.palette.style("muted"))
        yield BLANK
        yield from super().about(width)
