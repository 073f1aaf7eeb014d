//! How far a library's call reaches into a buffer. Each number is the position of an argument.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    Vector {
        buffer: usize,
        count: usize,
        step: Option<usize>,
    },
    /// In column-major order. Its rows and columns change places if `operation` is not 0.
    Matrix {
        buffer: usize,
        leading: usize,
        rows: usize,
        columns: usize,
        operation: Option<usize>,
    },
}

impl Shape {
    pub(crate) fn parse(word: &str) -> Option<Shape> {
        let (name, list) = word.split_once('=')?;
        let positions = list.split(',').map(|at| at.parse().ok()).collect::<Option<Vec<usize>>>()?;
        match (name, &positions[..]) {
            ("vector", &[buffer, count, ref rest @ ..]) if rest.len() < 2 => {
                Some(Shape::Vector { buffer, count, step: rest.first().copied() })
            }
            ("matrix", &[buffer, leading, rows, columns, ref rest @ ..]) if rest.len() < 2 => {
                Some(Shape::Matrix { buffer, leading, rows, columns, operation: rest.first().copied() })
            }
            _ => None,
        }
    }

    pub fn buffer(self) -> usize {
        let (Shape::Vector { buffer, .. } | Shape::Matrix { buffer, .. }) = self;
        buffer
    }
}
