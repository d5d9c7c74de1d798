"""YAML as Kubernetes reads it, on libyaml. PyYAML's own rules differ on dates, times, `y` and `1e3`."""

from fn_templating.data.yaml.dump import dump
from fn_templating.data.yaml.load import load_all
from fn_templating.data.yaml.tree import YamlFault

__all__ = ["YamlFault", "dump", "load_all"]
