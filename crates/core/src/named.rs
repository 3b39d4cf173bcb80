//! The published data sets that can be asked for by name.

use crate::facts::Facts;

const MNIST_HASH: &str = "9f7a6cc352eb59ee1401b63e1ab2e6dd3aedddd695b29d65f7fe0b5a6b393973";
const FASHION_HASH: &str = "3d43cbb9ea7d1a8047c743f1c5b519ad029ed9a4bc6a40d4aefc81ec75fccbc6";
/// The published SHA-256 of the archive, which fixes the content just as well.
const CIFAR10_HASH: &str = "c4a38c50a1bc5f3a1c5537f2155ab9d68f9f25eb1ed8d9ddda3db29a59bca1dd";

/// A published data set, checked against its checksums.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Named {
    /// Handwritten digits.
    Mnist,
    /// Fashion-MNIST's pictures of clothes.
    Fashion,
    /// CIFAR-10's colour photographs.
    Cifar10,
}

impl Named {
    /// Every set.
    pub const ALL: [Self; 3] = [Self::Mnist, Self::Fashion, Self::Cifar10];

    /// The set that has this [name](Named::name).
    pub fn from_name(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|set| set.name() == name)
    }

    /// As `data.source` spells it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Mnist => "mnist",
            Self::Fashion => "fashion",
            Self::Cifar10 => "cifar10",
        }
    }

    /// What the loaded set's facts will be. No file is read.
    pub fn facts(self) -> Facts {
        let (rows, axes) = match self {
            Self::Mnist | Self::Fashion => (60_000, vec![28, 28]),
            Self::Cifar10 => (50_000, vec![3, 32, 32]),
        };
        Facts {
            groups: None,
            hash: self.hash().into(),
            rows,
            features: axes.iter().product(),
            classes: 10,
            test_rows: 10_000,
            unlabelled_rows: 0,
            encoded: false,
            axes,
        }
    }

    /// Its [`Facts::hash`].
    pub const fn hash(self) -> &'static str {
        match self {
            Self::Mnist => MNIST_HASH,
            Self::Fashion => FASHION_HASH,
            Self::Cifar10 => CIFAR10_HASH,
        }
    }
}
