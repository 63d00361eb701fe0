"""The database as a command uses it, beside the replicas: no threads, and no migration."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

import sqlalchemy as sa

from sentinel.domain.errors import SentinelError
from sentinel.review.cases.transaction import CaseTransaction, apply
from sentinel.review.errors import Invalid, NotFound
from sentinel.review.options import ReviewOptions
from sentinel.review.store.connections import cause, connect, describe, locate, transaction
from sentinel.review.store.context import StoreContext
from sentinel.review.store.schema import require_current
from sentinel.review.store.tables import state

T = TypeVar("T")

PATIENCE = 600


class Session:
    """Many transactions on one connection."""

    def __init__(self, connection: sa.Connection) -> None:
        self._connection = connection
        secret = self.read(lambda c: c.execute(sa.select(state.c.secret)).scalar_one())
        self.context = StoreContext(ReviewOptions(), bytes(secret))

    def read(self, work: Callable[[sa.Connection], T]) -> T:
        with transaction(self._connection, write=False, timeout=PATIENCE):
            return work(self._connection)

    def change(self, work: Callable[[CaseTransaction], T]) -> T:
        with transaction(self._connection, write=True, timeout=PATIENCE):
            return apply(self._connection, self.context, work)[0]


class DirectStore:
    """Whatever goes wrong raises `SentinelError`."""

    def __init__(self, data_dir: Path, database_url: str | None) -> None:
        self._where = data_dir, database_url

    @property
    def exists(self) -> bool:
        url = locate(*self._where)
        return url.drivername != "sqlite" or Path(str(url.database)).is_file()

    @contextmanager
    def connection(self) -> Iterator[sa.Connection]:
        url = locate(*self._where)
        if not self.exists:
            raise SentinelError(
                f"there is no database at {url.database}",
                flags="give the --data-dir or --database-url that `sentinel serve` has",
            )
        engine = connect(url)
        try:
            with engine.connect() as connection:
                with connection.begin():
                    require_current(connection)
                yield connection
        except sa.exc.SQLAlchemyError as error:
            why = cause(error)
            raise SentinelError(f"cannot read the database {describe(url)}: {why}") from None
        except (Invalid, NotFound) as error:
            raise SentinelError(str(error)) from None
        finally:
            engine.dispose()

    @contextmanager
    def session(self) -> Iterator[Session]:
        with self.connection() as connection:
            yield Session(connection)

    def read(self, work: Callable[[sa.Connection], T]) -> T:
        with self.session() as session:
            return session.read(work)

    def change(self, work: Callable[[CaseTransaction], T]) -> T:
        with self.session() as session:
            return session.change(work)
