"""Feishu, which is called Lark outside China."""
