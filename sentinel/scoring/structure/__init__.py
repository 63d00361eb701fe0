"""How an answer's text becomes fields or tool calls. Nothing in it is ever run.

json_text   JSON within a text, also loose, encoded twice or cut off
calls       tool calls written as text
labelled    labelled lines, tables, XML tags and YAML in one text
records     which of those labels are fields, given the whole set
"""
