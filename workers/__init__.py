"""Celery workers. The API imports `queue` alone."""
