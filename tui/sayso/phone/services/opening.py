"""From a phone channel's settings to the channel. Each service is imported only if it is used."""

from importlib.util import find_spec

from sayso.phone.channel import PhoneChannel, PhoneError
from sayso.phone.settings import NtfySettings, PhoneSettings, TelegramSettings


def require_extra() -> None:
    """Raises PhoneError."""
    if find_spec("httpx") is None or find_spec("segno") is None:
        raise PhoneError(
            "phone channels need httpx and segno. "
            "Install Sayso with its extra [phone], or run `pipx inject sayso httpx segno`"
        )


def open_channel(settings: PhoneSettings) -> PhoneChannel:
    """Nothing is sent yet. Raises PhoneError."""
    require_extra()
    if isinstance(settings, NtfySettings):
        from sayso.phone.services.ntfy import NtfyChannel

        return NtfyChannel(settings)
    if isinstance(settings, TelegramSettings):
        from sayso.phone.services.telegram.channel import TelegramChannel

        return TelegramChannel(settings)
    from sayso.phone.services.feishu.channel import FeishuChannel

    return FeishuChannel(settings)
