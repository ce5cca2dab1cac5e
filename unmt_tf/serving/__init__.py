"""An HTTP server with LibreTranslate's API, and a web page for trying a model."""
