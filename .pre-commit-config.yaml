# The hooks use the locked tools in .venv, which `make lint` sets up.
repos:
  - repo: local
    hooks:
      - id: jupytext
        name: jupytext
        entry: .venv/bin/jupytext --sync
        language: system
        files: ^notebooks/.*\.(py|ipynb)$
      - id: ruff-check
        name: ruff check
        entry: .venv/bin/ruff check --fix
        language: system
        types_or: [python, jupyter]
      - id: ruff-format
        name: ruff format
        entry: .venv/bin/ruff format
        language: system
        types_or: [python, jupyter]
