# What rust_imports.cc reads, as ast-grep rules.
#
# The grammar is older than `unsafe extern`, and reads such a block as an error and a plain block.
# So a block is anything but a trait that holds a function without a body.
id: block
language: rust
rule:
  any:
    - kind: foreign_mod_item
      has: {kind: extern_modifier, regex: '^extern\s*("(C|system|cdecl)(-unwind)?")?$'}
    - kind: expression_statement
      has: {kind: block, has: {kind: function_signature_item}}
---
# Declarations that a macro makes, or that have another calling convention.
id: unreadable
language: rust
rule:
  any:
    - any: [{kind: macro_invocation}, {kind: macro_definition}]
      regex: '\bextern\s*("[\w-]+"\s*)?\{'
    - kind: macro_invocation
      inside: {kind: foreign_mod_item, stopBy: end}
      not: {inside: {any: [{kind: attribute_item}, {kind: function_signature_item}], stopBy: end}}
    - kind: foreign_mod_item
      not: {has: {kind: extern_modifier, regex: '^extern\s*("(C|system|cdecl)(-unwind)?")?$'}}
---
id: conditional-module
language: rust
rule:
  kind: mod_item
  has: {kind: declaration_list}
  follows: {kind: attribute_item, regex: '^#\[cfg\(', stopBy: {not: {kind: attribute_item}}}
---
id: attribute
language: rust
rule:
  kind: attribute_item
  regex: '^#\[(link|link_name|cfg|cfg_attr|repr)\b'
  has: {has: {kind: identifier, pattern: $NAME}}
  precedes:
    any:
      - kind: foreign_mod_item
      - kind: function_signature_item
      - kind: enum_item
      - {kind: ERROR, has: {kind: extern_modifier}}
    stopBy: {not: {any: [{kind: attribute_item}, {kind: line_comment}, {kind: block_comment}]}}
---
id: import
language: rust
rule:
  kind: function_signature_item
  all:
    - has: {field: name, pattern: $NAME}
    - any: [{has: {field: return_type, pattern: $TYPE}}, {kind: function_signature_item}]
---
id: parameter
language: rust
rule:
  any:
    - kind: parameter
      all: [{has: {field: type, pattern: $TYPE}}, {has: {nthChild: 1, pattern: $NAME}}]
    - {kind: parameter, has: {field: type, pattern: $TYPE}}
    - kind: variadic_parameter
  inside: {kind: parameters, inside: {kind: function_signature_item}}
---
id: alias
language: rust
rule:
  kind: type_item
  all: [{has: {field: name, pattern: $NAME}}, {has: {field: type, pattern: $TYPE}}]
---
id: enum
language: rust
rule:
  kind: enum_item
  all:
    - has: {field: name, pattern: $NAME}
    # Only one that has variants, none of them with fields, is an integer.
    - any:
        - has:
            field: body
            pattern: $TYPE
            has: {kind: enum_variant}
            not: {has: {kind: enum_variant, has: {field: body, regex: .}}}
        - kind: enum_item
---
id: other-type
language: rust
rule:
  kind: type_identifier
  inside:
    field: name
    any:
      # One that starts with an empty array stands for a type whose layout is not known.
      - kind: struct_item
        has: {field: body, has: {nthChild: 1, pattern: $TYPE, regex: '; *0\]$'}}
      - kind: struct_item
      - kind: union_item
