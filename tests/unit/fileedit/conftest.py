import pytest

from tests.unit.fileedit.settings_file import SettingsFile


@pytest.fixture
def settings(home):
    return SettingsFile(home)
