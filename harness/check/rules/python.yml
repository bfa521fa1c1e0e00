# What python_names.cc and python_values.cc read, as ast-grep rules.
#
# Matches with the same extent nest in the order of their ids, so this one holds an
# "assignment" or a "call" that is all of its block.
id: alternative
language: python
rule:
  kind: block
  inside:
    any:
      - kind: if_statement
      - kind: elif_clause
      - kind: else_clause
      - kind: try_statement
      - kind: except_clause
      - kind: case_clause
      - {kind: with_statement, has: {kind: with_clause, regex: suppress}}
---
id: function
language: python
rule: {kind: function_definition, has: {field: name, pattern: $NAME}}
---
id: class
language: python
rule: {kind: class_definition, has: {field: name, pattern: $NAME}}
---
id: return
language: python
rule: {kind: return_statement}
---
id: assignment
language: python
rule: {kind: assignment, has: {field: right, regex: .}}
---
id: update
language: python
rule: {kind: augmented_assignment}
---
id: renaming
language: python
rule:
  kind: aliased_import
  all: [{has: {field: alias, pattern: $NAME}}, {has: {field: name, pattern: $TYPE}}]
---
# A name whose value only a run would show.
id: variable
language: python
utils:
  loop: {any: [{kind: for_statement}, {kind: for_in_clause}]}
  unpacking: {any: [{kind: pattern_list}, {kind: tuple_pattern}]}
rule:
  kind: identifier
  any:
    - inside: {any: [{kind: parameters}, {kind: typed_parameter}, {kind: as_pattern_target}]}
    - inside: {any: [{kind: list_splat_pattern}, {kind: lambda_parameters}]}
    - inside: {field: name, any: [{kind: default_parameter}, {kind: typed_default_parameter}]}
    - inside: {field: left, matches: loop}
    - inside: {matches: unpacking, inside: {matches: loop, stopBy: {not: {matches: unpacking}}}}
---
id: call
language: python
rule: {kind: call}
---
id: member
language: python
rule: {kind: attribute, has: {field: attribute, pattern: $NAME}}
---
id: subscript
language: python
rule: {kind: subscript}
---
id: operator
language: python
rule: {kind: binary_operator, has: {field: operator, pattern: $$NAME}}
---
id: group
language: python
rule: {kind: parenthesized_expression}
---
id: list
language: python
rule:
  any:
    - kind: argument_list
    - kind: expression_list
    - kind: list
    - kind: pattern_list
    - kind: tuple
    - kind: tuple_pattern
---
# Every other part of the above, so that no operand, and no element of a list of types, is lost.
id: atom
language: python
utils:
  number: {any: [{kind: integer}, {kind: float}]}
  compound:
    any:
      - kind: argument_list
      - {kind: assignment, has: {field: right, regex: .}}
      - kind: attribute
      - kind: augmented_assignment
      - kind: binary_operator
      - kind: call
      - kind: expression_list
      - kind: list
      - kind: parenthesized_expression
      - kind: pattern_list
      - kind: return_statement
      - kind: subscript
      - kind: tuple
      - kind: tuple_pattern
rule:
  any:
    - {kind: identifier, pattern: $NAME}
    - kind: await
    - kind: boolean_operator
    - kind: comparison_operator
    - kind: concatenated_string
    - kind: conditional_expression
    - kind: dictionary
    - kind: dictionary_comprehension
    - kind: dictionary_splat
    - kind: ellipsis
    - kind: "false"
    - kind: float
    - kind: generator_expression
    - kind: integer
    - {kind: keyword_argument, has: {field: name, pattern: $TYPE}}
    - kind: lambda
    - kind: list_comprehension
    - kind: list_pattern
    - kind: list_splat
    - kind: list_splat_pattern
    - kind: named_expression
    - kind: none
    - kind: not_operator
    - kind: set
    - kind: set_comprehension
    - kind: slice
    - kind: string
    - kind: "true"
    - kind: type
    - kind: unary_operator
    - kind: yield
  # A plain `inside` would print the whole parent again with each of its parts.
  not:
    any:
      - inside: {not: {matches: compound}}
      # Each match is printed with its whole line, which in a table of numbers may be long.
      - {matches: number, follows: {regex: '^,$', follows: {matches: number}}}
