"""Write the JSON schemas of the project file and of scenarios: python -m tools.generate_schemas"""

from pathlib import Path

from fn_templating.devtools.starter.json_schemas import schema_texts

FOLDER = Path(__file__).parent.parent / "schemas"

if __name__ == "__main__":
    for name, text in schema_texts().items():
        (FOLDER / name).write_text(text, encoding="utf-8")
