//! `pragmata-lsp`, over its protocol.

use std::io::Write;
use std::process::{Command, Stdio};

use serde_json::{Value, json};

const URI: &str = "file:///nest.mlir";

fn nest(clauses: &str, hint: &str) -> String {
    format!(
        "func.func @f(%a: memref<8xindex>) {{
  oacc.parallel_loop [{clauses}] {{
    affine.for %i = 0 to 8 {{
      hint.loop %i [{hint}]
      affine.store %i, %a[%i] : memref<8xindex>
    }}
  }}
  return
}}"
    )
}

/// All that the server says to `messages`, between its start and its end.
fn converse(messages: Vec<Value>) -> Vec<Value> {
    let first = json!({"id": 0, "method": "initialize", "params": {"capabilities": {}}});
    let last = [json!({"id": 99, "method": "shutdown"}), json!({"method": "exit"})];
    let mut command = Command::new(env!("CARGO_BIN_EXE_pragmata-lsp"));
    let mut server = command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()
        .expect("it starts");
    for mut message in [first].into_iter().chain(messages).chain(last) {
        message["jsonrpc"] = json!("2.0");
        let (text, input) = (message.to_string(), server.stdin.as_mut().expect("a pipe"));
        write!(input, "Content-Length: {}\r\n\r\n{text}", text.len()).expect("it listens");
    }
    let output = server.wait_with_output().expect("it ends");
    assert!(output.status.success());
    let text = String::from_utf8(output.stdout).expect("text");
    let bodies =
        text.split("Content-Length: ").filter_map(|message| message.split_once("\r\n\r\n"));
    bodies.map(|(_, body)| serde_json::from_str(body).expect("JSON")).collect()
}

pub fn broken_rules_show_as_the_user_types() {
    let change = |version: u32, text: String| json!({"method": "textDocument/didChange", "params": {"textDocument": {"uri": URI, "version": version}, "contentChanges": [{"text": text}]}});
    let document =
        json!({"uri": URI, "languageId": "mlir", "version": 1, "text": nest("gang", "ivdep")});
    let place = json!({"textDocument": {"uri": URI}, "position": {"line": 3, "character": 17}});
    let answers = converse(vec![
        json!({"method": "textDocument/didOpen", "params": {"textDocument": document}}),
        change(2, nest("gang, seq", "ivdep")),
        json!({"id": 1, "method": "textDocument/definition", "params": place}),
        change(3, nest("gang", "unrol")),
        change(4, nest("gang", "ivdep").replace("affine.store %i,", "affine.store %a,")),
        change(5, nest("seq", "unroll")),
        change(
            6,
            format!(
                "func.func @f() {{ {} return }}",
                "oacc.serial {".repeat(300) + &"}".repeat(300)
            ),
        ),
    ]);

    let published = answers.iter().filter_map(|answer| answer["params"]["diagnostics"].as_array());
    let summary = |each: &Value| {
        let rule =
            each["message"].as_str().and_then(|text| text.strip_suffix(']')?.rsplit('[').next());
        format!("{} {}", each["range"]["start"]["line"], rule.unwrap_or("upstream's"))
    };
    let found =
        Vec::from_iter(published.map(|all| Vec::from_iter(all.iter().map(summary)).join(", ")));
    assert_eq!(found, ["", "1 seq-with-level", "3 clause-unknown", "4 upstream's", "", "0 limit"]);

    // A broken rule does not keep the server from knowing the file.
    let definition = answers.iter().find(|answer| answer["id"] == 1).expect("an answer");
    assert_eq!(definition["result"][0]["range"]["start"]["line"], 2);
}
