//! Cuts a command into its arguments, and an argument into its values.

/// Splits a command as a shell would. On Windows a backslash escapes only a quote.
pub fn split(command: &str) -> Vec<String> {
    if cfg!(windows) {
        return shlex::Shlex::new(&command.replace('\\', r"\\").replace(r#"\\""#, r#"\""#)).collect();
    }
    shlex::Shlex::new(command).collect()
}

/// nvcc's options take lists. A comma stays if it is escaped or quoted.
pub fn split_list(list: &str) -> Vec<String> {
    let (mut items, mut item, mut is_quoted) = (Vec::new(), String::new(), false);
    for c in list.chars() {
        if c == ',' && item.ends_with('\\') {
            item.pop();
        } else if c == ',' && !is_quoted {
            items.push(std::mem::take(&mut item));
            continue;
        }
        is_quoted ^= c == '"';
        item.push(c);
    }
    items.push(item);
    items.retain(|item| !item.is_empty());
    items
}
