"""An HTTP server with LibreTranslate's API, and a page to try a model on."""
