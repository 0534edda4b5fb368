//! Entities by where they are on the ground plane.

use std::collections::HashMap;

pub(super) type Point = [f32; 2];

type Cell = [i32; 2];

#[inline]
pub(super) fn distance_squared([ax, ay]: Point, [bx, by]: Point) -> f32 {
    (ax - bx) * (ax - bx) + (ay - by) * (ay - by)
}

#[derive(Clone, Copy, Debug)]
struct Spot {
    point: Point,
    cell: Cell,
    /// Which of the grid's lists it is in, and where.
    list: u32,
    place: u32,
}

#[derive(Debug)]
pub(super) struct Grid {
    /// How far a search reaches.
    reach: f32,
    /// Looked into by cell, never iterated.
    cells: HashMap<Cell, u32>,
    lists: Vec<Vec<(u32, Point)>>,
    free_lists: Vec<u32>,
    /// By index.
    spots: Vec<Option<Spot>>,
}

impl Grid {
    pub(super) fn new(reach: f32) -> Self {
        Self {
            reach,
            cells: HashMap::new(),
            lists: Vec::new(),
            free_lists: Vec::new(),
            spots: Vec::new(),
        }
    }

    /// Cells are half the reach wide, so a search looks at about twice the area that it needs.
    fn cell_of(&self, point: Point) -> Cell {
        point.map(|along| (f64::from(along) * 2.0 / f64::from(self.reach)).floor() as i32)
    }

    /// A number that is near for points that are near: the cell's place on a Z-order curve.
    pub(super) fn locality(&self, point: Point) -> u64 {
        let [x, y] = self.cell_of(point).map(|along| u64::from(along.abs_diff(i32::MIN)));
        (0..32).fold(0, |code, bit| {
            code | (x >> bit & 1) << (2 * bit) | (y >> bit & 1) << (2 * bit + 1)
        })
    }

    #[inline]
    pub(super) fn position(&self, index: u32) -> Option<Point> {
        Some(self.spots.get(index as usize)?.as_ref()?.point)
    }

    pub(super) fn put(&mut self, index: u32, point: Point) {
        let cell = self.cell_of(point);
        self.spots.resize(self.spots.len().max(index as usize + 1), None);
        if let Some(spot) = self.spots[index as usize].as_mut().filter(|spot| spot.cell == cell) {
            spot.point = point;
            self.lists[spot.list as usize][spot.place as usize].1 = point;
            return;
        }
        self.remove(index);
        let list = *self.cells.entry(cell).or_insert_with(|| {
            self.free_lists.pop().unwrap_or_else(|| {
                self.lists.push(Vec::new());
                self.lists.len() as u32 - 1
            })
        });
        let place = self.lists[list as usize].len() as u32;
        self.lists[list as usize].push((index, point));
        self.spots[index as usize] = Some(Spot { point, cell, list, place });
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
            self.free_lists.extend(self.cells.remove(&spot.cell));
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
