from sayso.fileedit import hook_entries
from sayso.install.hook_entries import Layout


def test_an_adapter_for_the_first_release_can_still_describe_its_layout():
    layout = Layout(root=("a",), flat=True, defaults={("version",): 1})
    assert layout == hook_entries.Layout(("a",), True, {("version",): 1})
