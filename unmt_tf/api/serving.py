"""Serves a model over HTTP."""

import logging
import socket
from collections.abc import Sequence

from data_prep.common.errors import UserError, require_extra
from unmt_tf.api.translation import TranslatorOptions, languages_of, load_for_a_command
from unmt_tf.translation.markup.glossary import load_two_way_glossary
from unmt_tf.translation.translator import find_model_or_export

API_KEY_VARIABLE = "UNMT_TF_API_KEY"
log = logging.getLogger(__name__)


def serve(
    options: TranslatorOptions,
    host: str,
    port: int,
    api_key: str | None,
    allowed_hosts: Sequence[str] = (),
    allowed_origins: Sequence[str] = (),
) -> None:
    """Serves the model until SIGTERM or an interrupt, and then lets active requests finish.

    Args:
        options: The model, and how it translates.
        host: The name or address to listen on.
        port: The port to listen on, or 0 for any free one.
        api_key: The key that requests must give. If it is None and other machines can reach
            `host`, a random key is made and logged.
        allowed_hosts: Further names by which clients reach the server, such as a reverse proxy's.
        allowed_origins: The web sites whose scripts may call the API, or "*" for all.
    """
    model = find_model_or_export(options.model)
    require_extra("serve", "serve")
    import uvicorn

    from unmt_tf.serving.access import AccessPolicy
    from unmt_tf.serving.app import create_app
    from unmt_tf.serving.corrections import MemoryFile
    from unmt_tf.serving.service import TranslationService

    policy = AccessPolicy.from_flags(api_key, allowed_hosts, allowed_origins)
    languages = languages_of(model)
    glossaries = load_two_way_glossary(options.glossary, languages, options.glossary_encoding)
    memory = MemoryFile(options.memory, languages) if options.memory else None
    # The port is opened first, so that one in use is reported before the model is loaded.
    with _listen(host, port) as listener:
        address, port = listener.getsockname()[:2]
        policy = policy.listening_on(host, address)
        translator = load_for_a_command(model, options.device)
        service = TranslationService(translator, glossaries, options.beam, memory)
        service.warm_up()
        log.info("Serving %s at http://%s:%d/", model, f"[{host}]" if ":" in host else host, port)
        if policy.api_key != api_key:
            log.warning(
                "Other machines can reach this server, so requests need the API key %s "
                "(to keep one key across restarts, set %s)",
                policy.api_key,
                API_KEY_VARIABLE,
            )
        config = uvicorn.Config(create_app(service, policy), log_level="warning", lifespan="off")
        uvicorn.Server(config).run([listener])


def _listen(host: str, port: int) -> socket.socket:
    """Returns a socket that listens on the address, or raises a `UserError` that says why not."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        advice = "choose another --host or --port"
        raise UserError(f"cannot listen on {host}:{port}: {error.strerror}: {advice}") from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)  # Else answers wait 40 ms.
    return listener
