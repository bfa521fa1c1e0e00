# What callers.cc reads, as ast-grep rules.
id: type
language: csharp
rule:
  any: [{kind: class_declaration}, {kind: struct_declaration}, {kind: record_declaration}]
  has: {field: name, pattern: $NAME}
---
id: member
language: csharp
rule:
  any:
    - any: [{kind: method_declaration}, {kind: property_declaration}, {kind: constructor_declaration}]
      has: {field: name, pattern: $NAME}
    - kind: indexer_declaration
    - kind: operator_declaration
    - kind: conversion_operator_declaration
    - kind: destructor_declaration
    - kind: field_declaration
---
id: public
language: csharp
rule:
  kind: modifier
  regex: '^(public|protected)$'
