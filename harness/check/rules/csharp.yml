# What csharp_imports.cc reads, as ast-grep rules.
id: import
language: csharp
rule:
  any: [{kind: method_declaration}, {kind: local_function_statement}]
  all:
    - has: {kind: attribute_list, regex: '\b(Dll|Library)Import'}
    - has: {field: name, pattern: $NAME}
    - any: [{has: {field: returns, pattern: $TYPE}}, {has: {field: type, pattern: $TYPE}}]
---
id: class
language: csharp
rule:
  kind: class_declaration
  regex: 'Import|\bconst\b'
  has: {field: name, pattern: $NAME}
---
id: conditional
language: csharp
rule:
  kind: attribute_list
  regex: '\b(Dll|Library)Import'
  inside: {kind: preproc_if, stopBy: end}
---
id: unreadable
language: csharp
rule:
  kind: ERROR
  inside: {kind: parameter_list, stopBy: end}
---
id: parameter
language: csharp
rule:
  # The grammar has no node for a `params` parameter, only for its type.
  any:
    - kind: parameter
      all: [{has: {field: type, pattern: $TYPE}}, {has: {field: name, pattern: $NAME}}]
    - kind: parameter
    - kind: array_type
  inside:
    kind: parameter_list
    inside: {has: {kind: attribute_list, regex: '\b(Dll|Library)Import'}}
---
id: reference
language: csharp
rule:
  kind: modifier
  regex: '^(ref|out|in)$'
  inside: {kind: parameter}
---
id: attribute
language: csharp
rule:
  kind: attribute
  has: {field: name, pattern: $NAME, regex: 'Import|Marshal|DefaultCharSet'}
---
id: argument
language: csharp
rule:
  kind: attribute_argument
  inside: {inside: {kind: attribute, has: {field: name, regex: 'Import|Marshal|DefaultCharSet'}}}
---
id: constant
language: csharp
rule:
  kind: variable_declarator
  all:
    - has: {field: name, pattern: $NAME}
    - inside:
        has: {field: type, regex: '[sS]tring\??$'}
        inside: {has: {kind: modifier, regex: '^const$'}}
---
# An operand of a constant string. All that such a string can do with them is to join them.
id: piece
language: csharp
utils:
  joiner:
    any:
      - kind: binary_expression
      - kind: parenthesized_expression
      - kind: interpolated_string_expression
      - kind: interpolation
      - kind: assignment_expression
  holder:
    any:
      - kind: attribute_argument
        inside: {inside: {kind: attribute, has: {field: name, regex: Import}}}
      - kind: variable_declarator
        inside: {inside: {has: {kind: modifier, regex: '^const$'}}}
rule:
  any:
    - {kind: string_content, pattern: $TYPE}
    - kind: string_literal
    - kind: verbatim_string_literal
    - kind: raw_string_literal
    - kind: escape_sequence
    - kind: identifier
    - kind: member_access_expression
    - kind: invocation_expression
    - kind: conditional_expression
    - kind: cast_expression
  inside: {matches: holder, stopBy: {not: {matches: joiner}}}
  # The name of the constant or the argument.
  not: {precedes: {regex: '^[=:]$'}}
---
id: alias
language: csharp
rule:
  kind: using_directive
  all:
    - has: {field: name, pattern: $NAME}
    - has: {pattern: $TYPE, nthChild: 2}
---
id: enum
language: csharp
rule:
  kind: identifier
  inside:
    field: name
    kind: enum_declaration
    any: [{has: {kind: base_list, has: {pattern: $TYPE, nthChild: 1}}}, {kind: enum_declaration}]
---
id: reference-type
language: csharp
rule:
  kind: identifier
  inside:
    field: name
    any: [{kind: class_declaration}, {kind: delegate_declaration}]
    not: {has: {kind: attribute_list, regex: NativeMarshalling}}
---
id: other-type
language: csharp
rule:
  kind: identifier
  inside:
    field: name
    any: [{kind: struct_declaration}, {kind: record_declaration}]
