"""Carrying out orders on a Dask cluster. Dask places them, and runs again those whose worker dies."""

import contextlib
import itertools
import logging
import uuid
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError

import dask.config
from distributed import Client, Future, as_completed
from distributed.client import ClosedClientError

from nconf_jax.sweeps.work import Order, Outcome

_SPARE_ORDERS = 32  # sent beyond two for each thread. Sending all would hold every problem in memory at once.


def connect(address: str) -> Client:
    try:
        return Client(address, set_as_default=False)
    except (OSError, ValueError) as error:
        raise ConnectionError(f"could not reach a Dask scheduler at {address}: {error}") from None


def carry_out(
    client: Client, orders: Iterator[Order], receive: Callable[[Order, Outcome | Exception], Order | None]
) -> None:
    """Give `receive` what comes of each order, and send the order that it returns for the rest."""
    sent: dict[Future, Order] = {}
    finishing = as_completed(loop=client.loop)

    @_needs_scheduler()
    def send(order: Order) -> None:
        # An order carries its data. Scattered beforehand, the data would die with the worker that held it.
        with dask.config.set({"distributed.admin.large-graph-warning-threshold": "1 TB"}):
            future = client.submit(order.carry_out, key=f"nconf_jax-{uuid.uuid4().hex}", pure=False)
        sent[future] = order
        finishing.add(future)

    @_needs_scheduler()
    def threads() -> int:
        return sum(client.nthreads().values())

    def top_up() -> None:
        for order in itertools.islice(orders, max(0, 2 * threads() + _SPARE_ORDERS - len(sent))):
            send(order)

    try:
        top_up()
        if sent and not threads():
            logging.getLogger("nconf_jax").warning("the Dask scheduler has no workers yet; waiting for one")
        for future in finishing:
            if rest := receive(sent.pop(future), _outcome(future)):
                send(rest)
            top_up()
    finally:
        for future in sent:
            future.release()


def _outcome(future: Future) -> Outcome | Exception:
    with _needs_scheduler():
        return future.exception() or future.result()


@contextlib.contextmanager
def _needs_scheduler() -> Iterator[None]:
    try:
        yield
    except (OSError, CancelledError, ClosedClientError) as error:
        raise ConnectionError(
            "lost the Dask scheduler. The work stored so far is kept; run the same command again"
        ) from error
