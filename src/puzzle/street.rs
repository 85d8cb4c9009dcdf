//! The six streets and the four directions.

use std::fmt;

use Direction::{Down, Left, Right, Up};

/// A side of a cell, or the direction of a move through that side.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    /// Toward the next column.
    Right,
    /// Toward the next row.
    Down,
    /// Toward the previous column.
    Left,
    /// Toward the previous row.
    Up,
}

impl Direction {
    /// All directions in clockwise order, which is the order in which exits are tried.
    pub const ALL: [Self; 4] = [Right, Down, Left, Up];

    /// Returns the opposite direction.
    pub const fn opposite(self) -> Self {
        Self::ALL[(self as usize + 2) % 4]
    }

    /// Returns the change in a cell index for one move, if rows are `stride` cells apart.
    pub(crate) const fn to_offset(self, stride: usize) -> isize {
        let (row_delta, column_delta) = self.delta();
        row_delta * stride.cast_signed() + column_delta
    }

    /// Swaps `Right` with `Down`, and `Left` with `Up`.
    pub(super) const fn transposed(self) -> Self {
        Self::ALL[self as usize ^ 1]
    }

    /// Returns the direction's initial: `R`, `D`, `L` or `U`.
    pub const fn letter(self) -> char {
        b"RDLU"[self as usize] as char
    }

    /// Returns the change in `(row, column)` for one move.
    pub const fn delta(self) -> (isize, isize) {
        [(0, 1), (1, 0), (0, -1), (-1, 0)][self as usize]
    }
}

impl fmt::Display for Direction {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Right => "right",
            Down => "down",
            Left => "left",
            Up => "up",
        })
    }
}

/// The content of a cell: a street between two of its sides. The street *opens* on those sides.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Street {
    /// `─`
    LeftRight = 1,
    /// `│`
    UpDown = 2,
    /// `┐`
    LeftDown = 3,
    /// `┌`
    RightDown = 4,
    /// `┘`
    LeftUp = 5,
    /// `└`
    RightUp = 6,
}

impl Street {
    /// All streets, in order of their numbers.
    pub const ALL: [Self; 6] = [
        Self::LeftRight,
        Self::UpDown,
        Self::LeftDown,
        Self::RightDown,
        Self::LeftUp,
        Self::RightUp,
    ];

    /// Returns the street that opens on two sides, or `None` if the sides are equal.
    pub fn from_sides(first: Direction, second: Direction) -> Option<Self> {
        const STREETS_BY_SIDES: [[Option<Street>; 4]; 4] = {
            let mut table = [[None; 4]; 4];
            let mut index = 0;
            while index < Street::ALL.len() {
                let street = Street::ALL[index];
                let [first, second] = street.exits();
                table[first as usize][second as usize] = Some(street);
                table[second as usize][first as usize] = Some(street);
                index += 1;
            }
            table
        };
        STREETS_BY_SIDES[first as usize][second as usize]
    }

    /// Applies `transform`, a rotation or reflection, to both open sides.
    pub(super) fn map_sides(self, transform: fn(Direction) -> Direction) -> Self {
        let [first, second] = self.exits().map(transform);
        Self::from_sides(first, second).expect("`transform` maps distinct sides to distinct sides")
    }

    /// Returns the street's number in the puzzle, from 1 to 6.
    pub const fn number(self) -> u8 {
        self as u8
    }

    /// Returns the two open sides, in the order of [`Direction::ALL`].
    pub const fn exits(self) -> [Direction; 2] {
        match self {
            Self::LeftRight => [Right, Left],
            Self::UpDown => [Down, Up],
            Self::LeftDown => [Down, Left],
            Self::RightDown => [Right, Down],
            Self::LeftUp => [Left, Up],
            Self::RightUp => [Right, Up],
        }
    }

    /// Returns whether the street opens on `side`.
    pub const fn opens(self, side: Direction) -> bool {
        self.other_exit(side).is_some()
    }

    /// Returns whether this street and `neighbour` open toward each other. `neighbour` is the
    /// street of the adjacent cell in the direction `side`.
    pub const fn connects_to(self, neighbour: Self, side: Direction) -> bool {
        self.opens(side) && neighbour.opens(side.opposite())
    }

    /// Returns the direction in which a walk leaves this street after moving into it in
    /// `direction`, or `None` if the street cannot be entered that way.
    pub const fn turn(self, direction: Direction) -> Option<Direction> {
        self.other_exit(direction.opposite())
    }

    /// Returns the open side other than `side`, or `None` if `side` is closed.
    pub const fn other_exit(self, side: Direction) -> Option<Direction> {
        match self.exits() {
            [first, second] if first as u8 == side as u8 => Some(second),
            [first, second] if second as u8 == side as u8 => Some(first),
            _ => None,
        }
    }
}

impl fmt::Display for Street {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.number().fmt(f)
    }
}
