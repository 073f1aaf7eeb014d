//! One function's model, and how a line of a table spells it.

use crate::device::{self, DeviceEffect};
use crate::shape::Shape;
use crate::vocabulary::{Effect, HandleKind, Role, TensorEffect};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Space {
    Unknown,
    Stack,
    Global,
    Heap,
    /// Page-locked, and so mapped into the device too.
    Pinned,
    Managed,
    Device,
    /// A `__device__` or `__constant__` variable, as the host names it.
    Symbol,
    /// A stream, an event, a graph or any other handle.
    Handle,
}

impl Space {
    pub fn is_pageable(self) -> bool {
        matches!(self, Space::Stack | Space::Global | Space::Heap)
    }

    /// CUDA allocated it.
    pub fn is_cuda(self) -> bool {
        matches!(self, Space::Pinned | Space::Managed | Space::Device)
    }
}

/// Who made an allocation, and so who must free it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Allocator {
    Malloc,
    New,
    NewArray,
    /// `cudaMalloc` and its kin, managed memory included.
    Device,
    Pinned,
    /// A container, or a function that the configuration describes.
    Library,
    Handle(HandleKind),
}

impl Allocator {
    /// What it makes stays until a call of CUDA's, or of one of its libraries, releases it.
    pub fn is_cuda(self) -> bool {
        matches!(self, Allocator::Device | Allocator::Pinned | Allocator::Handle(_))
    }
}

/// The kind of memory that a call expects on one side.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    Host,
    Device,
    Symbol,
    Any,
}

#[derive(Debug)]
pub struct Model {
    roles: Vec<Role>,
    repeats: bool,
    pub effect: Effect,
    /// What it also does among the threads of a kernel.
    pub device: Option<DeviceEffect>,
    pub tensor: Option<TensorEffect>,
    /// Its first argument names the lanes of the warp that take part.
    pub is_masked: bool,
    pub space: Space,
    pub allocator: Allocator,
    /// The destination's and the source's side, for a copy that has no `kind`.
    pub sides: (Side, Side),
    pub asynchronous: bool,
    /// It may wait for its stream; one that makes or destroys a handle, for the whole device.
    pub waits: bool,
    /// Its work has no handle or stream, and goes to the default one.
    pub on_default_stream: bool,
    /// It takes temporary device memory.
    pub has_storage: bool,
    pub may_have_second_input: bool,
    /// With no policy, its ranges may be on different sides.
    pub crosses: bool,
    /// How far it reaches into its buffers.
    pub shapes: Vec<Shape>,
    /// The argument that gives the size of their elements.
    pub unit: Option<usize>,
    /// It is ordered with the work of every stream.
    pub serial: bool,
    /// It returns a status, which is success unless the effect says otherwise.
    pub status: bool,
    pub zeroes: bool,
    /// Its first optional argument is its stream.
    pub takes_stream_next: bool,
    /// An atomic whose new value does not come from the old.
    pub overwrites: bool,
    /// It is no call into the GPU's runtime or libraries, and a project may define its name for itself.
    pub on_host: bool,
    /// Its result comes from outside the program, and may be any number.
    pub reads_input: bool,
    /// The user described it, so this goes before any body that we find.
    pub configured: bool,
}

impl Model {
    /// From what stands between a line's parentheses, and the words after them.
    pub(crate) fn parse(roles: &str, words: &str) -> Result<Model, String> {
        let unknown = |word: &str| format!("unknown word `{word}`");
        let mut words = words.split_whitespace();
        let effect = words.next().unwrap_or("");
        let listed = roles.trim_end_matches("...").split(',').map(str::trim).filter(|role| !role.is_empty());
        let mut model = Model {
            roles: listed.map(|role| Role::named(role).ok_or_else(|| unknown(role))).collect::<Result<_, _>>()?,
            repeats: roles.ends_with("..."),
            effect: Effect::named(effect).ok_or_else(|| unknown(effect))?,
            device: None,
            tensor: None,
            is_masked: false,
            space: Space::Unknown,
            allocator: Allocator::Library,
            sides: (Side::Any, Side::Any),
            asynchronous: false,
            waits: false,
            on_default_stream: false,
            has_storage: false,
            may_have_second_input: false,
            crosses: false,
            shapes: Vec::new(),
            unit: None,
            serial: false,
            status: true,
            zeroes: false,
            takes_stream_next: false,
            overwrites: false,
            on_host: false,
            reads_input: false,
            configured: false,
        };
        for word in words {
            match word {
                "device" => (model.space, model.allocator) = (Space::Device, Allocator::Device),
                "managed" => (model.space, model.allocator) = (Space::Managed, Allocator::Device),
                "pinned" => (model.space, model.allocator) = (Space::Pinned, Allocator::Pinned),
                "heap" => (model.space, model.allocator) = (Space::Heap, Allocator::Malloc),
                "library" => model.allocator = Allocator::Library,
                "to-device" => model.sides.0 = Side::Device,
                "to-host" => model.sides.0 = Side::Host,
                "to-symbol" => model.sides.0 = Side::Symbol,
                "from-device" => model.sides.1 = Side::Device,
                "from-host" => model.sides.1 = Side::Host,
                "from-symbol" => model.sides.1 = Side::Symbol,
                "async" => model.asynchronous = true,
                "waits" => model.waits = true,
                "default-stream" => model.on_default_stream = true,
                "storage" => model.has_storage = true,
                "second-input" => model.may_have_second_input = true,
                "crosses" => model.crosses = true,
                _ if let Some(kind) = HandleKind::named(word) => {
                    (model.space, model.allocator) = (Space::Handle, Allocator::Handle(kind))
                }
                _ if let Some(at) = word.strip_prefix("unit=") => {
                    model.unit = Some(at.parse().map_err(|_| unknown(word))?)
                }
                _ if let Some(shape) = Shape::parse(word) => model.shapes.push(shape),
                "serial" => model.serial = true,
                "configured" => model.configured = true,
                "overwrites" => model.overwrites = true,
                "stream-next" => model.takes_stream_next = true,
                "zeroed" => model.zeroes = true,
                "input" => model.reads_input = true,
                "value" => model.status = false,
                "host" => (model.status, model.on_host) = (false, true),
                "masked" => model.is_masked = true,
                _ if model.effect == Effect::Tensor => {
                    model.tensor = Some(TensorEffect::named(word).ok_or_else(|| unknown(word))?)
                }
                _ if let (Some(effect), None) = (DeviceEffect::named(word), model.device) => {
                    model.device = Some(effect)
                }
                _ => return Err(unknown(word)),
            }
        }
        model.check().map(|()| model)
    }

    fn check(&self) -> Result<(), String> {
        device::check(self.device, self.is_masked, self.roles.len())?;
        let (needed, allowed) = self.effect.roles();
        // A struct may hold any argument, and an array stands for one side of a copy.
        let has_stand_in = self.roles.contains(&Role::Parameters)
            || (self.effect == Effect::Copy && self.roles.contains(&Role::Handle));
        if let Some(role) = needed.iter().find(|role| !self.roles.contains(role) && !has_stand_in) {
            return Err(format!("{:?} needs the role {role:?}", self.effect));
        }
        match self
            .roles
            .iter()
            .find(|role| !role.fits_any_effect() && !needed.contains(role) && !allowed.contains(role))
        {
            Some(role) => Err(format!("{:?} has no use for the role {role:?}", self.effect)),
            None => Ok(()),
        }
    }

    pub fn role(&self, index: usize) -> Role {
        self.roles.get(index).or(self.roles.last().filter(|_| self.repeats)).copied().unwrap_or(Role::Ignored)
    }

    pub fn handle_kind(&self) -> Option<HandleKind> {
        if let Allocator::Handle(kind) = self.allocator { Some(kind) } else { None }
    }

    /// Whether it makes memory or a handle that one of CUDA's calls must release.
    pub fn acquires(&self) -> bool {
        self.allocator.is_cuda() && self.effect != Effect::Free && self.roles.contains(&Role::Out)
    }

    /// Whether it is such a release.
    pub fn releases(&self) -> bool {
        self.allocator.is_cuda() && self.effect == Effect::Free
    }

    pub fn arity(&self) -> usize {
        self.roles.len()
    }

    pub fn position(&self, role: Role) -> Option<usize> {
        self.roles.iter().position(|other| *other == role)
    }

    /// Whether the argument names a device variable, which C++ takes by reference.
    pub fn takes_symbol(&self, index: usize) -> bool {
        match self.role(index) {
            Role::Symbol => true,
            Role::Destination => self.sides.0 == Side::Symbol,
            Role::Source => self.sides.1 == Side::Symbol,
            _ => false,
        }
    }
}
