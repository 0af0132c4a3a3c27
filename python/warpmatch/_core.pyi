__all__ = [
    "__version__",
    "require_memory",
    "set_vector_level",
    "thread_count",
    "vector_levels",
]

__version__: str

def thread_count(n_jobs: int) -> int: ...
def require_memory(size: int) -> None: ...
def vector_levels() -> list[str]: ...
def set_vector_level(name: str) -> None: ...
