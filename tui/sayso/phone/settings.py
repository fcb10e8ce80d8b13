"""What is stored of a phone channel. Field names are the keys of phone.toml, so they never change."""

from typing import ClassVar

import msgspec

DEFAULT_DELAY = 30.0
TELEGRAM_API = "https://api.telegram.org"
FEISHU_API = "https://open.feishu.cn"


class _Settings(
    msgspec.Struct,
    tag_field="service",
    frozen=True,
    kw_only=True,
    omit_defaults=True,
    forbid_unknown_fields=True,
):
    title: ClassVar[str]
    is_tried: ClassVar[bool] = False  # against the real service
    is_chat: ClassVar[bool] = True  # it says who tapped, and takes typed text

    after: float = DEFAULT_DELAY  # how long a request waits before it goes there

    @property
    def service(self) -> str:
        return str(self.__struct_config__.tag)

    def __repr__(self) -> str:
        return f"<{self.title} settings>"  # the rest is secret


class NtfySettings(_Settings, tag="ntfy", frozen=True, kw_only=True):
    """A topic on an ntfy server."""

    title: ClassVar[str] = "ntfy"
    is_tried: ClassVar[bool] = True
    is_chat: ClassVar[bool] = False

    url: str  # the server and the topic, with a login if it needs one

    @property
    def identity(self) -> str:
        """Two channels with the same are one."""
        return self.url.rpartition("@")[2].removeprefix("https://").removeprefix("http://")


class TelegramSettings(_Settings, tag="telegram", frozen=True, kw_only=True):
    """A bot, and the account that is paired with it."""

    title: ClassVar[str] = "Telegram"

    token: str
    user_id: int
    chat_id: int
    api: str = TELEGRAM_API
    proxy: str = ""

    @property
    def identity(self) -> str:
        return self.token.partition(":")[0]


class FeishuSettings(_Settings, tag="feishu", frozen=True, kw_only=True):
    """An app on Feishu or Lark, and the account that is paired with it."""

    title: ClassVar[str] = "Feishu / Lark"

    app_id: str
    app_secret: str
    open_id: str
    api: str = FEISHU_API
    proxy: str = ""

    @property
    def identity(self) -> str:
        return self.app_id


PhoneSettings = NtfySettings | TelegramSettings | FeishuSettings
