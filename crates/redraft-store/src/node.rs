use crate::Bytes;

/// The mode of a new file.
pub const FILE_MODE: u32 = 0o644;
/// The mode of a new directory.
pub const DIR_MODE: u32 = 0o755;

/// What a path holds. `C` is its content: the bytes themselves, or where they are saved.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Node<C = Bytes> {
    /// Nothing.
    #[default]
    Absent,
    /// A directory with this mode. What is in it has nodes of its own.
    Dir(u32),
    /// A file with this mode and content.
    File(u32, C),
    /// A symbolic link to this target.
    Link(C),
}

impl<C> Node<C> {
    /// A file's content or a link's target.
    pub fn content(&self) -> Option<&C> {
        match self {
            Self::File(_, content) | Self::Link(content) => Some(content),
            Self::Absent | Self::Dir(_) => None,
        }
    }

    /// Whether nothing is there.
    pub fn is_absent(&self) -> bool {
        matches!(self, Self::Absent)
    }

    /// Whether it is a directory.
    pub fn is_dir(&self) -> bool {
        matches!(self, Self::Dir(_))
    }

    /// The same node with its content in another form.
    pub fn try_map<D, E>(&self, convert: impl FnOnce(&C) -> Result<D, E>) -> Result<Node<D>, E> {
        Ok(match self {
            Self::Absent => Node::Absent,
            Self::Dir(mode) => Node::Dir(*mode),
            Self::File(mode, content) => Node::File(*mode, convert(content)?),
            Self::Link(target) => Node::Link(convert(target)?),
        })
    }

    /// Like [`Self::try_map`], for a conversion that cannot fail.
    pub fn map<D>(&self, convert: impl FnOnce(&C) -> D) -> Node<D> {
        let Ok(node) = self.try_map(|content| Ok::<_, std::convert::Infallible>(convert(content)));
        node
    }
}

impl Node {
    /// The content, or no bytes where there is none.
    pub fn bytes(&self) -> &[u8] {
        self.content().map_or(&[], |bytes| bytes)
    }
}
