"""The lab's routes, with the keys of their requests and responses, from its own OpenAPI document."""

import json

from piecework.lab.app import create_app


def facts():
    return described(create_app().openapi())


def described(document):
    models, found = document["components"]["schemas"], set()
    for path, operations in document["paths"].items():
        for method, operation in operations.items():
            route = f"{method.upper()} {path}"
            parameters = operation.get("parameters", [])
            required = [each["name"] for each in parameters if each.get("required")]
            found.add(f"{route}: route that requires {', '.join(required) or 'nothing'}")
            for each in parameters:
                found.update(_keys(f"{route} {each['in']}.{each['name']}", each["schema"], models, True))
            bodies = [(f"{route} request", operation.get("requestBody", {}), True)]
            for status, response in operation["responses"].items():
                bodies.append((f"{route} {status}" if status[0] == "2" else "a failure", response, False))
            for label, body, is_sent in bodies:
                for content in body.get("content", {}).values():
                    found.update(_keys(label, content.get("schema", {}), models, is_sent))
    return found


def _keys(label, schema, models, is_sent, within=()):
    if is_sent and schema.get("default") is not None:
        yield f"{label}: default {json.dumps(schema['default'])}"
    if name := schema.get("$ref", "").rpartition("/")[2]:
        if name in within:
            yield f"{label}: nests"
        else:
            yield from _keys(label, models[name], models, is_sent, (*within, name))
        return
    inner = [(label, each) for union in ("anyOf", "oneOf", "allOf") for each in schema.get(union, ())]
    if values := schema.get("enum") or ([schema["const"]] if "const" in schema else None):
        yield from (f"{label}: may be {json.dumps(value)}" for value in values)
    elif is_sent and "properties" in schema:
        yield f"{label}: object that requires {', '.join(sorted(schema.get('required', ()))) or 'nothing'}"
    elif not inner:
        yield f"{label}: {schema.get('type', 'anything')}"
    inner += [(f"{label}.{key}", each) for key, each in schema.get("properties", {}).items()]
    inner += [(f"{label}[{place}]", each) for place, each in enumerate(schema.get("prefixItems", ()))]
    inner += [(f"{label}[]", schema.get("items")), (f"{label}.*", schema.get("additionalProperties"))]
    for deeper, each in inner:
        if isinstance(each, dict):
            yield from _keys(deeper, each, models, is_sent, within)
