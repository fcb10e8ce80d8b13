"""What Telegram refuses in a message. It shares no code with the product, so that it can disagree."""

_ENTITY_TYPES = {"bold", "code", "pre"}
_KEY_FIELDS = {"text", "callback_data", "style"}


class Refusal(Exception):
    def __init__(self, status, description, **parameters):
        super().__init__(description)
        self.status = status
        self.body = {"ok": False, "error_code": status, "description": description}
        if parameters:
            self.body["parameters"] = parameters


def require(condition, description):
    if not condition:
        raise Refusal(400, f"Bad Request: {description}")


def utf16(text):
    try:
        return text.encode("utf-16-le")
    except UnicodeEncodeError:
        raise Refusal(400, "Bad Request: strings must be encoded in UTF-8") from None


def covered(text, entity):
    start, length = entity["offset"], entity["length"]
    units = utf16(text)
    require(start >= 0 and length > 0 and 2 * (start + length) <= len(units), "ENTITY_BOUNDS_INVALID")
    try:
        return units[2 * start : 2 * (start + length)].decode("utf-16-le")
    except UnicodeDecodeError:
        raise Refusal(400, "Bad Request: an entity ends in the middle of a UTF-16 symbol") from None


def check_text(text, entities):
    """Stricter than Telegram, which drops entities that overlap or are too many without saying so."""
    require(text.strip(), "message text is empty")
    require(len(utf16(text)) <= 2 * 4096, "message is too long")
    require(len(entities) <= 100, "ENTITIES_TOO_LONG")
    end = 0
    for entity in entities:
        require(entity["type"] in _ENTITY_TYPES, "can't parse MessageEntity: Unsupported type specified")
        require(covered(text, entity).strip() and entity["offset"] >= end, "ENTITY_BOUNDS_INVALID")
        end = entity["offset"] + entity["length"]


def check_keyboard(rows):
    keys = [key for row in rows for key in row]
    require(len(keys) <= 100 and all(len(row) <= 8 for row in rows), "reply markup is too long")
    for key in keys:
        require(set(key) <= _KEY_FIELDS and utf16(key["text"].strip()), "can't parse inline keyboard button")
        require(key.get("style") in (None, "danger", "success", "primary"), "invalid button style specified")
        require(1 <= len(key["callback_data"].encode()) <= 64, "BUTTON_DATA_INVALID")
