//! How an inspection prints.

use std::fmt;

use super::{Field, Inspection, Role, Value};

impl fmt::Display for Inspection {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write_name(f, self)?;
        write_state(f, self)?;
        write_parent(f, self)?;
        write_details(f, self, 1)
    }
}

/// Prints its value: a text as it is, a part as its type, and anything else in angle brackets.
impl fmt::Display for Field {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.value {
            Value::Text(text) => f.write_str(text),
            Value::Part(_) => f.write_str(self.type_name),
            Value::Opaque => write!(f, "<{}, no Debug>", self.type_name),
            Value::Running => write!(f, "<{}, running>", self.type_name),
        }
    }
}

pub(super) fn write_name(f: &mut fmt::Formatter<'_>, entity: &Inspection) -> fmt::Result {
    write!(f, "{} {}", entity.class, entity.entity.id())?;
    match &entity.tag {
        Some(tag) => write!(f, " {tag:?}"),
        None => Ok(()),
    }
}

pub(super) fn write_state(f: &mut fmt::Formatter<'_>, entity: &Inspection) -> fmt::Result {
    write!(f, ", {:?}", entity.state)?;
    match entity.destroy_reason {
        Some(reason) => write!(f, ", dying ({reason:?})"),
        None => Ok(()),
    }
}

pub(super) fn write_parent(f: &mut fmt::Formatter<'_>, entity: &Inspection) -> fmt::Result {
    match entity.parent {
        Some(parent) => write!(f, ", child of {}", parent.id()),
        None => Ok(()),
    }
}

/// Starts a line for each field and fact.
pub(super) fn write_details(
    f: &mut fmt::Formatter<'_>,
    entity: &Inspection,
    level: usize,
) -> fmt::Result {
    write_fields(f, &entity.fields, level)?;
    for fact in &entity.facts {
        start_line(f, level)?;
        write!(f, "- {}: ", fact.name)?;
        write_indented(f, &fact.text, level + 1)?;
    }
    Ok(())
}

fn write_fields(f: &mut fmt::Formatter<'_>, fields: &[Field], level: usize) -> fmt::Result {
    for field in fields {
        let attribute = match field.role {
            Role::Plain => "",
            Role::Synced => "#[sync] ",
            Role::Rollback => "#[rollback] ",
            Role::Part => "#[part] ",
        };
        start_line(f, level)?;
        write!(f, "{attribute}{}: ", field.name)?;
        write_indented(f, &field.to_string(), level + 1)?;
        if let Value::Part(inner) = &field.value {
            write_fields(f, inner, level + 1)?;
        }
    }
    Ok(())
}

/// Keeps the later lines of a text under what they belong to.
fn write_indented(f: &mut fmt::Formatter<'_>, text: &str, level: usize) -> fmt::Result {
    for (number, line) in text.lines().enumerate() {
        if number > 0 {
            start_line(f, level)?;
        }
        f.write_str(line)?;
    }
    Ok(())
}

pub(super) fn start_line(f: &mut fmt::Formatter<'_>, level: usize) -> fmt::Result {
    write!(f, "\n{:1$}", "", 2 * level)
}
