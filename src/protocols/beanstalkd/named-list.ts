/** Named things in the order that Beanstalkd lists them: as they were added, but the last fills the gap of a removal. */
export class NamedList<Item extends { name: string }> {
  readonly items: Item[] = [];
  private readonly positions = new Map<string, number>();

  get size(): number {
    return this.items.length;
  }

  has(name: string): boolean {
    return this.positions.has(name);
  }

  get(name: string): Item | undefined {
    return this.items[this.positions.get(name) ?? this.size];
  }

  add(item: Item): Item {
    this.positions.set(item.name, this.items.push(item) - 1);
    return item;
  }

  remove(name: string): void {
    const position = this.positions.get(name);
    if (position === undefined) return;
    const last = this.items.pop()!;
    if (position < this.size) this.items[position] = last;
    this.positions.set(last.name, position);
    this.positions.delete(name);
  }
}
