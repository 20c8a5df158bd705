"""What an app depends on that a sandbox does not give it."""

import re
from collections.abc import Iterator, Mapping

_SERVICES = {
    "Redis": r"(aio|django-|flask-|hi)?redis(-om)?|valkey|channels-redis|(django-)?rq|arq",
    "a task queue's broker and workers": r"celery|django-celery-.*|dramatiq|huey|taskiq|django-q2?",
    "RabbitMQ": r"pika|aio-pika|kombu",
    "Kafka": r"kafka-python|confluent-kafka|aiokafka",
    "Elasticsearch or OpenSearch": r"(django-)?elasticsearch\d?(-dsl)?|opensearch-py",
    "Memcached": r"pymemcache|pylibmc|python-memcached",
    "a vector database": r"qdrant-client|weaviate-client|pymilvus",
}
_DATABASES = {
    "MySQL": r"mysqlclient|pymysql|aiomysql|asyncmy|mysql-connector-python|mariadb",
    "MongoDB": r"(flask-)?(pymongo|mongoengine)|motor|beanie|djongo|odmantic|django-mongodb-backend",
    "SQL Server": r"pymssql|mssql-django",
    "Oracle": r"oracledb|cx-oracle",
    "Cassandra": r"cassandra-driver",
}
_ADVICE = "If the app needs it to start, run one that the sandbox may change, and give its address as a variable."


def service_warnings(dependencies: Mapping[str, set[str]], *, is_local_backend: bool) -> Iterator[str]:
    """An extra counts as a package: `celery[redis]` speaks to Redis."""
    for service, package in _needed(_SERVICES, dependencies):
        yield f"It depends on {package}, and a sandbox does not run {service}. {_ADVICE}"
    for database, package in _needed(_DATABASES, dependencies) if is_local_backend else ():
        yield (
            f"It depends on {package}, and a sandbox makes databases only on SQLite and PostgreSQL. If the app needs "
            f"{database}, name a database that the sandbox may change under `env` in .pilothouse/sandbox.yml."
        )


def _needed(patterns: Mapping[str, str], dependencies: Mapping[str, set[str]]) -> Iterator[tuple[str, str]]:
    for label, pattern in patterns.items():
        matches = re.compile(pattern).fullmatch
        extras = (f"{name}[{extra}]" for name, extras in dependencies.items() for extra in extras if matches(extra))
        if package := next(filter(matches, dependencies), None) or next(extras, None):
            yield label, package
