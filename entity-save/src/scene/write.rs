//! Entities to a scene's text.

use std::collections::{HashMap, HashSet, VecDeque};

use entity_core::extend::saving::{self, FieldKind, Reference, SavedClasses, SavedFields};
use entity_core::extend::saving::{SavedStruct, Target, TimerBase, Translator};
use entity_core::{AnyEntity, ClassId, EntityId, EntityRef, Scope, World};
use ron::Options;
use ron::extensions::Extensions;
use ron::ser::PrettyConfig;

use super::SceneError;
use super::syntax::{self, NOBODY};
use crate::catalog::Catalog;
use crate::fields::named;

/// Below this many levels of `children`, an entity names its parent, so that any depth can be read.
const MOST_INDENTS: usize = 8;

/// Begins a text that has newtypes. Within a tagged, untagged or flattened type, their brackets would
/// read as a list's.
const UNWRAP_NEWTYPES: &str = "#![enable(unwrap_newtypes)]\n";

/// The whole world, or what is at and below `root`.
pub(super) fn text(world: &World, root: Option<EntityRef>) -> Result<String, SceneError> {
    Catalog::of(world).map_err(SceneError::new)?;
    let mut entities = saving::saved_entities(world);
    if let Some(root) = root {
        let subtree = subtree(world, root)?;
        entities.retain(|(id, _)| subtree.contains(id));
    }
    let names = Names::new(world, &entities);
    let texts = |extensions| -> Result<Vec<_>, _> {
        let options = syntax::options().with_default_extension(extensions);
        entities.iter().map(|&(id, class)| entity_text(world, id, class, &options)).collect()
    };
    let (names, [plain, unwrapped]) = saving::translating(names, || {
        [Extensions::empty(), Extensions::UNWRAP_NEWTYPES].map(texts)
    });
    let (plain, unwrapped) = (plain?, unwrapped?);
    let header = if plain == unwrapped { "" } else { UNWRAP_NEWTYPES };
    let text = header.to_owned() + &Layout::new(world, &entities, names, unwrapped).finish();
    syntax::check_size(text.len())?;
    Ok(text)
}

fn subtree(world: &World, root: EntityRef) -> Result<HashSet<EntityId>, SceneError> {
    if !world.is_alive(root) {
        return Err(SceneError::new("the root of the subtree is not alive"));
    }
    let (mut found, mut waiting) = (HashSet::new(), vec![root]);
    while let Some(entity) = waiting.pop() {
        found.insert(entity.id());
        waiting.extend(world.children(entity));
    }
    Ok(found)
}

/// Such as `Wolf(body: (position: (3.0, 4.0)))`.
fn entity_text(
    world: &World,
    id: EntityId,
    class: ClassId,
    options: &Options,
) -> Result<String, SceneError> {
    let classes = SavedClasses::of(world);
    let names = classes.names(class).expect("only saved classes are listed");
    let entity = saving::saved_fields(world, id).expect("no hook runs while the world is borrowed");
    // A copy will have another id, so a value that the constructor takes from the id must be written.
    let other = EntityId::new(id.index() ^ 1, id.version() ^ 1).unwrap_or(id);
    let fresh = [id, other].map(|id| classes.construct(world, class, id).expect("it is saved"));
    let fields = fields_text(names, entity, [&*fresh[0], &*fresh[1]], options).map_err(
        |(path, error)| {
            SceneError::new(format_args!("`{}{path}` cannot be written: {error}", names.name))
        },
    )?;
    Ok(format!("{}({fields})", names.name))
}

/// The fields that differ from those of either `fresh` one. An error comes with its field's path.
fn fields_text(
    names: &SavedStruct,
    entity: &dyn SavedFields,
    fresh: [&dyn SavedFields; 2],
    options: &Options,
) -> Result<String, (String, ron::Error)> {
    let mut fields = Vec::new();
    for (index, field) in named(names) {
        let text = if let FieldKind::Part(names) = field.kind {
            let [part, fresh @ ..] = [entity, fresh[0], fresh[1]]
                .map(|holder| holder.saved_part(index).expect("its kind says that it is one"));
            fields_text(names, part, fresh, options)
                .map(|it| (!it.is_empty()).then(|| format!("({it})")))
        } else {
            let differs = |text: &String| {
                fresh.iter().any(|fresh| value_text(*fresh, index, options).as_ref() != Ok(text))
            };
            let text = value_text(entity, index, options).map_err(|error| (String::new(), error));
            text.map(|text| Some(text).filter(differs))
        };
        let text = text.map_err(|(path, error)| (format!(".{}{path}", field.name), error))?;
        // The fields of a tuple struct are numbers, which RON takes as names only in raw form.
        let raw =
            if field.name.starts_with(|first: char| first.is_ascii_digit()) { "r#" } else { "" };
        fields.extend(text.map(|text| format!("{raw}{}: {text}", field.name)));
    }
    Ok(fields.join(", "))
}

fn value_text(entity: &dyn SavedFields, index: usize, options: &Options) -> ron::Result<String> {
    let mut text = Ok(String::new());
    let one_line = || PrettyConfig::new().depth_limit(0);
    entity.write_saved(index, &mut |value| {
        text = options.to_string_pretty(value, one_line());
    });
    // Ron leaves it bare in a `char`, where it would be read as the end of a line.
    Ok(text?.replace('\r', "\\r"))
}

/// What the scene calls each entity. Only those that something refers to get their name written.
struct Names {
    present: HashMap<EntityId, Name>,
    absent: HashMap<EntityId, String>,
    classes: SavedClasses,
    timers: TimerBase,
}

struct Name {
    /// The entity's place among those that are written.
    index: usize,
    class: ClassId,
    text: String,
    is_used: bool,
}

impl Names {
    fn new(world: &World, entities: &[(EntityId, ClassId)]) -> Self {
        let classes = SavedClasses::of(world);
        let mut counts = HashMap::new();
        let present = entities.iter().enumerate().map(|(index, &(id, class))| {
            let word = classes.names(class).map_or("", |names| names.name).to_lowercase();
            let count = counts.entry(word.clone()).and_modify(|count| *count += 1).or_insert(1);
            (id, Name { index, class, text: format!("{word} {count}"), is_used: false })
        });
        let dangling = EntityRef::<dyn AnyEntity>::dangling().id();
        Self {
            present: present.collect(),
            absent: HashMap::from([(dangling, format!("{NOBODY}>"))]),
            classes,
            timers: saving::timers_in_seconds(world),
        }
    }
}

impl Translator for Names {
    fn timers(&self) -> TimerBase {
        self.timers
    }

    fn has_names(&self) -> bool {
        true
    }

    fn write(&mut self, id: EntityId, target: Target) -> Result<Reference<'_>, String> {
        // A reference to an entity of the wrong class never resolves, like a dead one.
        if let Some(name) = self.present.get_mut(&id)
            && self.classes.is_a(name.class, target.kind)
        {
            name.is_used = true;
            return Ok(Reference::Name(&name.text));
        }
        let next = self.absent.len();
        Ok(Reference::Name(self.absent.entry(id).or_insert_with(|| format!("{NOBODY} {next}>"))))
    }
}

/// Puts the entities' texts in their places in the family tree.
struct Layout<'a> {
    lines: Vec<Line<'a>>,
    /// The entities that go at the top level and are still to be written, with any parent to name.
    waiting: VecDeque<(usize, Option<usize>)>,
    text: String,
}

struct Line<'a> {
    name: Name,
    tag: Option<&'a str>,
    entity: String,
    children: Vec<usize>,
}

impl<'a> Layout<'a> {
    fn new(
        world: &'a World,
        entities: &[(EntityId, ClassId)],
        mut names: Names,
        values: Vec<String>,
    ) -> Self {
        let entities = entities.iter().map(|&(id, _)| EntityRef::<dyn AnyEntity>::from_id(id));
        let parent_of = |entity| Some(names.present.get(&world.parent(entity)?.id())?.index);
        let parents: Vec<_> = entities.clone().map(parent_of).collect();
        let lines = entities.zip(values).map(|(entity, value)| Line {
            name: names.present.remove(&entity.id()).expect("each has a name"),
            tag: world.tag(entity),
            entity: value,
            children: Vec::new(),
        });
        let mut layout = Self { lines: lines.collect(), waiting: [].into(), text: String::new() };
        for (index, parent) in parents.into_iter().enumerate() {
            match parent {
                Some(parent) => layout.lines[parent].children.push(index),
                None => layout.waiting.push_back((index, None)),
            }
        }
        layout
    }

    fn finish(mut self) -> String {
        self.text.push_str("[\n");
        while let Some((index, parent)) = self.waiting.pop_front() {
            self.add(index, parent, 1);
        }
        self.text + "]\n"
    }

    fn add(&mut self, index: usize, parent: Option<usize>, depth: usize) {
        let children = std::mem::take(&mut self.lines[index].children);
        let children_name_it = depth > MOST_INDENTS && !children.is_empty();
        let (line, indent) = (&self.lines[index], "    ".repeat(depth));
        let name = (line.name.is_used || children_name_it).then_some(&*line.name.text);
        let parent = parent.map(|parent| &*self.lines[parent].name.text);
        self.text += &format!("{indent}(");
        for (key, value) in [("name", name), ("tag", line.tag), ("parent", parent)] {
            if let Some(value) = value {
                let quoted = ron::to_string(value).expect("any string can be written");
                self.text += &format!("{key}: {quoted}, ");
            }
        }
        self.text += &format!("entity: {}", line.entity);
        if children_name_it {
            self.waiting.extend(children.into_iter().map(|child| (child, Some(index))));
        } else if !children.is_empty() {
            self.text += ", children: [\n";
            children.into_iter().for_each(|child| self.add(child, None, depth + 1));
            self.text += &format!("{indent}]");
        }
        self.text += "),\n";
    }
}
