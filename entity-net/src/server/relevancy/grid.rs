//! Entities by where they are on the ground plane.

use std::collections::HashMap;

use crate::config::Point;

/// A square of the grid, by its column and line.
type Cell = [i32; 2];

/// In `f64`, where no square of a finite `f32` overflows or vanishes. So a point that is not finite
/// is within no distance of anything.
#[inline]
pub(super) fn distance_squared([ax, ay]: Point, [bx, by]: Point) -> f64 {
    let (x, y) = (f64::from(ax) - f64::from(bx), f64::from(ay) - f64::from(by));
    x * x + y * y
}

/// Which of the grid's lists an entity is in, and where.
#[derive(Clone, Copy, Debug)]
struct Spot {
    list: u32,
    place: u32,
}

/// A list of entities, by index, for each cell that holds any.
#[derive(Debug)]
pub(super) struct Grid {
    /// How far a search reaches.
    reach: f64,
    /// Looked into by cell, never iterated.
    cells: HashMap<Cell, u32>,
    lists: Vec<Vec<(u32, Point)>>,
    /// The cell of each list.
    list_cells: Vec<Cell>,
    free_lists: Vec<u32>,
    /// By index.
    spots: Vec<Option<Spot>>,
}

impl Grid {
    pub(super) fn new(reach: f64) -> Self {
        Self {
            reach,
            cells: HashMap::new(),
            lists: Vec::new(),
            list_cells: Vec::new(),
            free_lists: Vec::new(),
            spots: Vec::new(),
        }
    }

    /// Cells are half the reach wide, so a search looks at about twice the area that it needs.
    fn cell_of(&self, point: Point) -> Cell {
        point.map(|along| {
            // `floor` is a call on baseline x86-64.
            let cells = f64::from(along) * 2.0 / self.reach;
            (cells as i32).saturating_sub(i32::from(cells < f64::from(cells as i32)))
        })
    }

    /// A number that is near for points that are near: the cell's place on a Z-order curve.
    pub(super) fn locality(&self, point: Point) -> u64 {
        let [x, y] = self.cell_of(point).map(|along| u64::from(along.abs_diff(i32::MIN)));
        let mut code = 0;
        for bit in 0..32 {
            code |= (x >> bit & 1) << (2 * bit);
            code |= (y >> bit & 1) << (2 * bit + 1);
        }
        code
    }

    #[inline]
    pub(super) fn position(&self, index: u32) -> Option<Point> {
        let spot = (*self.spots.get(index as usize)?)?;
        Some(self.lists[spot.list as usize][spot.place as usize].1)
    }

    #[inline]
    pub(super) fn put(&mut self, index: u32, point: Point) {
        let cell = self.cell_of(point);
        match self.spots.get(index as usize) {
            Some(&Some(Spot { list, place })) if self.list_cells[list as usize] == cell => {
                self.lists[list as usize][place as usize].1 = point;
            }
            _ => self.enter(index, point, cell),
        }
    }

    fn enter(&mut self, index: u32, point: Point, cell: Cell) {
        self.spots.resize(self.spots.len().max(index as usize + 1), None);
        self.remove(index);
        let list = *self.cells.entry(cell).or_insert_with(|| {
            self.free_lists.pop().unwrap_or_else(|| {
                self.lists.push(Vec::new());
                self.list_cells.push(cell);
                self.lists.len() as u32 - 1
            })
        });
        self.list_cells[list as usize] = cell;
        let place = self.lists[list as usize].len() as u32;
        self.lists[list as usize].push((index, point));
        self.spots[index as usize] = Some(Spot { list, place });
    }

    pub(super) fn remove(&mut self, index: u32) {
        let Some(spot) = self.spots.get_mut(index as usize).and_then(Option::take) else { return };
        let list = &mut self.lists[spot.list as usize];
        list.swap_remove(spot.place as usize);
        if let Some(moved) = list
            .get(spot.place as usize)
            .and_then(|&(moved, _)| self.spots[moved as usize].as_mut())
        {
            moved.place = spot.place;
        }
        if list.is_empty() {
            self.free_lists.extend(self.cells.remove(&self.list_cells[spot.list as usize]));
        }
    }

    /// The lists of the cells that hold everything within reach of `centre`.
    pub(super) fn around(&self, centre: Point) -> impl Iterator<Item = &[(u32, Point)]> {
        let [x, y] = self.cell_of(centre);
        let span = |middle: i32| middle.saturating_sub(2)..=middle.saturating_add(2);
        let cells = span(x).flat_map(move |x| span(y).map(move |y| [x, y]));
        cells.filter_map(|cell| Some(self.lists[*self.cells.get(&cell)? as usize].as_slice()))
    }
}
