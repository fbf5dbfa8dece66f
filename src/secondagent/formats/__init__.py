"""One module for each outside format, from bytes to plain records: calls, steps and grades.

Any file:       folders, compression, recognition, json_lines, json_documents
The records:    calls, records, and messages for `Step`
Coding agents:  claude_code, codex (codex_lines), and for both session_families and session_runs
Spans:          opentelemetry (otlp_spans, otlp_steps), span_tree, call_histories
Evaluations:    inspect_ai, promptfoo, system_settings, trial_file
Other traces:   plain_runs, from messages (JSON) or transcripts (text); mast_data, tool_kinds
Tables:         tables (text, a row at a time), workbooks, columns (as a DataFrame), call_table
Prices:         genai_price_table
"""
