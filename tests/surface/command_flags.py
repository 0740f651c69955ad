"""Every command, with its arguments and flags, their defaults and their choices."""

import click

from piecework.cli.app import app


def commands(command=app, path="piecework"):
    yield path, command
    if isinstance(command, click.Group):
        context = click.Context(command)
        for name in command.list_commands(context):
            yield from commands(command.get_command(context, name), f"{path} {name}")


def facts():
    for path, command in commands():
        required, place = [], 0
        for parameter in command.params:
            info = parameter.to_info_dict()
            if isinstance(parameter, click.Argument):
                names = [f"argument {(place := place + 1)}"]
            else:
                names = [*parameter.opts, *parameter.secondary_opts]
            how = "flag" if info.get("is_flag") else info["type"]["name"].removesuffix(" range")
            if parameter.multiple or parameter.nargs == -1:
                how += ", repeats"
            if not any(info["default"] is nothing for nothing in (None, False)):
                how += f", default {info['default']!r}"
            for name in names:
                yield f"{path} {name}: {how}"
            yield from (f"{path} {names[-1]}: may be {each}" for each in info["type"].get("choices", ()))
            if parameter.required:
                required.append(names[-1])
        yield f"{path}: command that requires {', '.join(required) or 'nothing'}"
