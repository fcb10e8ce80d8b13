"""`make manual`: writes the generated parts of the manual."""

from tests.manual import PAGES
from tests.manual.markdown import DOCS
from tests.support.scratch import scratch_home

with scratch_home():
    for name, render in PAGES.items():
        (DOCS / name).write_text(render())
