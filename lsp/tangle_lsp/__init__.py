"""The language server: a thin pygls layer over `tangle_lang.ide`."""
