"""Keeps an import path that adapters written for the first release use. The code is in `sayso.fileedit`."""
