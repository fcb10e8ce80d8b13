"""The config file."""

import math

import pytest

from sayso.config import config_file
from sayso.storage import paths
from sayso.storage.toml_file import TomlError


def put(data):
    paths.config_dir().mkdir(parents=True, exist_ok=True)
    paths.config_file().write_bytes(data)


def test_a_bom_crlf_and_capitals_read_as_the_clean_file_and_survive_a_save():
    put(b'\xef\xbb\xbf# mine\r\nwait = "Unlimited"\r\n[agents]\r\nclaude = "WATCH"\r\n')
    assert config_file.load() == config_file.Config(wait=math.inf, agents={"claude": "watch"})
    config_file.save("wait", "5m")
    assert (
        paths.config_file().read_bytes()
        == b'\xef\xbb\xbf# mine\r\nwait = "5m"\r\n[agents]\r\nclaude = "WATCH"\r\n'
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('# wait = 1\nwait = "soon"', ":2: wait: 'soon' is not a length of time"),
        ("wait = 90", ":1: wait: '90' is not a length of time"),
        ('wait = "0s"', ":1: wait: the wait must be at least 1s"),
        ("version = 2", ":1: version: this Sayso reads version 1"),
        ('\nwiat = "1m"', ":2: wiat: there is no such setting"),
        ('[agents]\nclaude = "watch"\ncodex = "loud"', ":3: agents.codex: 'loud' is not one of"),
        ("agents = 1", ":1: agents: this must be a table"),
        ("\nwait = ", ":2: "),
        ('[keys]\nallow = "n"', ":2: keys.allow: 'n' is also the key for deny"),
        ('[keys]\ndown = "y"', ":2: keys.down: 'y' is also the key for allow"),
        ('[keys]\nallow = "Enter"', ":2: keys.allow: Enter and Space never allow"),
        ('[keys]\nallow = "yes"', ":2: keys.allow: 'yes' is not a key"),
        ('[keys]\nfly = "f"', ":2: keys.fly: there is no such action"),
    ],
)
def test_a_bad_value_names_its_key_and_line_and_is_never_overwritten(text, message):
    put(text.encode())
    for attempt in (config_file.load, lambda: config_file.save("wait", "1m")):
        with pytest.raises(TomlError) as error:
            attempt()
        assert f"config.toml{message}" in str(error.value)
    assert paths.config_file().read_text() == text


def test_two_keys_can_be_swapped():
    put(b'[keys]\nallow = "n"\ndeny = ["y", "F2"]')
    assert config_file.load().keys == {"allow": ("n",), "deny": ("y", "f2")}
