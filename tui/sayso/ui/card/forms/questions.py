"""Questions, one to a page, and a last page from which the answers are submitted."""

from collections.abc import Iterator, Sequence
from itertools import chain

from sayso.core.actions import Question
from sayso.protocol.commands import Allow
from sayso.protocol.results import RequestDetail
from sayso.ui.card.forms.base import HAND_BACK, Card, Form
from sayso.ui.card.forms.options import option
from sayso.ui.render.lines import BLANK, PLAIN, Line, paragraph
from sayso.ui.widgets.hints import Hint

_NARROW = 40


class QuestionsForm(Form):
    def __init__(self, card: Card, detail: RequestDetail) -> None:
        super().__init__(card, detail)
        self._questions = detail.questions
        self._picked: list[set[int]] = [set() for _ in self._questions]
        self._words = [""] * len(self._questions)
        self._page = self._cursor = 0

    @property
    def _question(self) -> Question | None:
        return self._questions[self._page] if self._page < len(self._questions) else None

    def _answer(self, page: int) -> list[str]:
        labels = [self._questions[page].options[index].label for index in sorted(self._picked[page])]
        return labels + [self._words[page]] * bool(self._words[page])

    # Drawing

    def lines(self, width: int) -> Iterator[Line]:
        palette = self.card.model.palette
        names = [
            f"{'✓' if self._answer(page) else '○'} {question.header[:20] or page + 1}"
            for page, question in enumerate(self._questions)
        ]
        here, there = palette.style("amber", bold=True), palette.style("muted")
        yield Line(
            [
                (f"{name}  ", here if page == self._page else there)
                for page, name in enumerate([*names, "Submit"])
            ]
        )
        lines = chain([BLANK], self._ask(self._question) if self._question else self._review())
        # Where the keys alone take four rows, the options need the room.
        yield from (line for line in lines if line is not BLANK or width >= _NARROW)

    def _ask(self, question: Question) -> Iterator[Line]:
        palette, words = self.card.model.palette, self._words[self._page]
        yield from paragraph(question.text, palette.style("text", bold=True))
        if question.multiple:
            yield Line([("Pick any number.", palette.style("muted"))])
        yield BLANK
        rows = [
            (o.label, o.description, at in self._picked[self._page]) for at, o in enumerate(question.options)
        ]
        rows += [("In your own words…", words, bool(words))] * question.own_words
        for index, (label, about, chosen) in enumerate(rows):
            mark = ("□■" if question.multiple else "○●")[chosen]
            yield from option(
                index, mark, label, about, palette, chosen=chosen, current=index == self._cursor
            )

    def _review(self) -> Iterator[Line]:
        palette = self.card.model.palette
        for page, question in enumerate(self._questions):
            answer = ", ".join(self._answer(page))
            yield from paragraph(question.text, palette.style("muted"))
            yield from paragraph(
                answer or "skipped", palette.style("green" if answer else "amber", bold=True), ("  ", PLAIN)
            )

    def hints(self) -> Sequence[Hint]:
        rest = [Hint("deny", "answer none", "red"), HAND_BACK]
        if (question := self._question) is None:
            return [Hint("allow", "submit", "green"), Hint("previous", "change"), *rest]
        words = [Hint("own_words")] * question.own_words
        return [Hint("pick"), *words, Hint("skip"), Hint("following", "go on"), *rest]

    # Keys

    def _turn_to(self, page: int) -> None:
        self._page, self._cursor = min(max(0, page), len(self._questions)), 0
        self.card.show_form(self)

    @property
    def has_options(self) -> bool:
        return self._question is not None

    def choose(self, index: int) -> None:
        question = self._question
        if question and index == len(question.options):
            self.do_own_words()
        elif question and 0 <= index < len(question.options):
            self._cursor = index
            if question.multiple:
                self._picked[self._page] ^= {index}
                self.redraw()
            else:
                self._picked[self._page], self._words[self._page] = {index}, ""
                self.do_following()

    def do_pick(self) -> None:
        self.choose(self._cursor)

    def do_down(self, steps: int = 1) -> None:
        if question := self._question:
            self._cursor = min(max(0, self._cursor + steps), len(question.options) + question.own_words - 1)
            self.redraw()

    def do_up(self) -> None:
        self.do_down(-1)

    def do_following(self) -> None:
        self._turn_to(self._page + 1)

    def do_previous(self) -> None:
        self._turn_to(self._page - 1)

    def do_skip(self) -> None:
        if self._question:
            self._picked[self._page], self._words[self._page] = set(), ""
            self.do_following()

    def do_own_words(self) -> None:
        if self._question and self._question.own_words:
            self.card.ask_text("Your answer", "keep", self._take_words, self._words[self._page])

    def _take_words(self, words: str) -> None:
        self._words[self._page] = words.strip()
        if words.strip() and self._question and not self._question.multiple:
            self._picked[self._page] = set()
            self.do_following()
        else:
            self.redraw()

    def do_allow(self) -> None:
        answers = [self._answer(page) for page in range(len(self._questions))]
        if any(answers):
            self.card.answer(Allow(id=self.card.request.id, answers=answers))  # type: ignore[arg-type]
        else:
            self.do_deny()
