"""Serving a model over HTTP."""

import ipaddress
import logging
import socket

from data_prep.common.errors import UserError, require_extra
from unmt_tf.api.translation import TranslatorOptions, languages_of, load_for_a_command
from unmt_tf.translation.markup.glossary import load_glossaries
from unmt_tf.translation.translator import find_model_or_export

log = logging.getLogger(__name__)


def serve(options: TranslatorOptions, host: str, port: int, api_key: str | None) -> None:
    """Until SIGTERM or an interrupt, which let the requests under way finish."""
    model = find_model_or_export(options.model)
    require_extra("serve", "serve")
    import uvicorn

    from unmt_tf.serving.app import Service, create_app

    glossaries = load_glossaries(options.glossary, languages_of(model), options.encoding)
    with _listener(host, port) as listener:
        translator = load_for_a_command(model, options.device)
        service = Service(translator, glossaries, options.beam, api_key)
        service.warm_up()
        address, port = listener.getsockname()[:2]
        if not (api_key or ipaddress.ip_address(address).is_loopback):
            log.warning("Anyone who reaches this port can use the model: give --api_key")
        config = uvicorn.Config(create_app(service), log_level="warning", lifespan="off")
        log.info("Serving %s at http://%s:%d/", model, f"[{host}]" if ":" in host else host, port)
        uvicorn.Server(config).run([listener])


def _listener(host: str, port: int) -> socket.socket:
    """Opened first, so that a port in use shows before the model is loaded."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        advice = "choose another --host or --port"
        raise UserError(f"cannot listen on {host}:{port}: {error.strerror}: {advice}") from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)  # or each answer waits 40 ms
    return listener
